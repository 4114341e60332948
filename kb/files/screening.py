"""Files that are never indexed, and the reason given for each."""

import re

from ..records import Skip
from ..settings import Limits
from ..text import detect_encoding, to_text
from .decode import text_of
from .notebook import is_notebook

SAMPLE_BYTES = 8192
NOTEBOOK_SIZE_FACTOR = 5
"""A notebook may be this many times the size limit, if its cells are within it: the rest is outputs."""

_SECRET_NAMES = frozenset(
    {".envrc", ".flaskenv", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials", ".htpasswd"}
    | {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"}
)
_SECRET_ENDINGS = (".env", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfstate", ".tfstate.backup")
_SECRET_PATHS = ("/.aws/credentials", "/.docker/config.json", "/.kube/config", "/config/master.key")
_TEMPLATE_WORDS = frozenset({"example", "examples", "sample", "template", "dist", "tpl", "tmpl", "schema"})

# The header alone is no secret: code that handles keys names it. It must be followed by the key.
_PRIVATE_KEY = (
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rb"""(?:\\[rn]|[\s"'+,.\\]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*){0,200}+[A-Za-z0-9+/]{40}"""
)
_REGISTRY_TOKEN = rb"(?im)(?:_auth|authtoken|_password)\"?[ \t]*[=:][ \t]*\"?[^\s$\"]"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f\x7f-\x9f\ufffd-\uffff]")
_CONTROL_BYTES = bytes([*range(0x07), *range(0x0E, 0x1A), *range(0x1C, 0x20)])
_EBCDIC_DIGITS = "0123456789".encode("cp037")
_BINARY_OPENINGS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b\x08", b"\x7fELF")


def screen(path: str, size: int, max_bytes: int) -> Skip | None:
    """What can be told without reading the file."""
    if _is_named_like_a_secret(path.lower()):
        return Skip(path, "secret: files of this name hold credentials")
    if size > size_limit(path, max_bytes):
        return Skip(path, _too_large(size, max_bytes), size)
    return None


def size_limit(path: str, max_bytes: int) -> int:
    return max_bytes * NOTEBOOK_SIZE_FACTOR if is_notebook(path) else max_bytes


def refusal(path: str, data: bytes, encoding: str | None = None, max_bytes: int = Limits.max_file_bytes) -> str | None:
    """Why these bytes are not to be indexed, if they are not."""
    encoding = encoding or detect_encoding(data)
    if len(data) > max_bytes and is_notebook(path) and len(text_of(path, data, encoding).encode()) > max_bytes:
        return _too_large(len(data), max_bytes)
    if to_text(b"text", encoding) != "text":  # UTF-16, UTF-32 and EBCDIC, whose bytes the checks below can't read
        text = to_text(data, encoding)
        sample = text[:SAMPLE_BYTES]
        if len(_UNPRINTABLE.findall(sample[:-1])) > len(sample) // 200:
            return "binary"
        data = text.encode()
    elif _is_binary(data):
        return "binary"
    if (b"PRIVATE KEY" in data and re.search(_PRIVATE_KEY, data)) or _is_key_file(data):
        return "secret: holds a private key"
    if path.endswith((".npmrc", ".yarnrc", ".yarnrc.yml")) and re.search(_REGISTRY_TOKEN, data):
        return "secret: holds a registry token"
    return None


def needs_code_page(data: bytes) -> str | None:
    """Why a file whose encoding nobody has named is not read, if it is EBCDIC. Its spaces are ASCII's `@`."""
    sample = data[:SAMPLE_BYTES]
    has_its_spaces = sample.count(b"@") > max(len(sample) / 20, 20 * sample.count(b" "))
    has_its_digits = len(sample.translate(None, _EBCDIC_DIGITS)) < len(sample) / 2 and b" " not in sample
    if (has_its_spaces or has_its_digits) and not _is_utf8(data):
        return 'EBCDIC: name its code page under [encodings] in codeken.toml, as in "*.cbl" = "cp037"'
    return None


def _too_large(size: int, max_bytes: int) -> str:
    return f"too large: {size:,} bytes, over the limit of {max_bytes:,} (max_file_bytes)"


def _is_named_like_a_secret(path: str) -> bool:
    name = path.rpartition("/")[2]
    if name.startswith((".env.", ".env-", ".env_")) or name.endswith(_SECRET_ENDINGS):
        return _TEMPLATE_WORDS.isdisjoint(re.split(r"[._-]", name))
    return name in _SECRET_NAMES or f"/{path}".endswith(_SECRET_PATHS)


def _is_key_file(data: bytes) -> bool:
    """A file that opens with a key's header is one, whatever follows."""
    return re.match(rb"(?:\xef\xbb\xbf)?\s*-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File", data) is not None


def _is_binary(data: bytes) -> bool:
    if data.startswith(_BINARY_OPENINGS):
        return True
    sample = data[:SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    if b"\0" in sample:
        # Source code may hold a literal NUL in a string.
        return controls > len(sample) / 50 or not _is_utf8(data)
    if controls > len(sample) / 50:
        return controls > len(sample) / 3 or not _is_utf8(data)
    return data.count(0) > len(data) / 10  # a script with an archive appended


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
