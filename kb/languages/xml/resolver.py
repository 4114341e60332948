"""An application's XML names Java classes: its servlets, beans, actions, entities and mappers."""

from collections.abc import Sequence

from ...graph.index import nearest
from ...graph.resolver import Resolver
from ...outline import Import


class XmlResolver(Resolver):
    def files(self, path: str, found: Import) -> Sequence[str] | None:
        file = nearest(path, self.index.files_defining("java", found.module))
        return [file] if file else None

    def local_name(self, found: Import) -> str:
        return ""
