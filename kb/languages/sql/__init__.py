"""SQL scripts, in any dialect."""

from ..language import Language

LANGUAGES = [Language("sql", ".sql .ddl .psql .pgsql .plsql .tsql .pks .pkb .prc .fnc .trg")]
