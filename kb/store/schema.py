"""The catalog's tables. A format only adds to the one before, so an older catalog can be read as it is."""

# A file is stored in two parts, each a row of `bundles`: its scan, and its links to other files. Snapshots share the
# parts that are equal. `placements` names the Chroma records that each part needs.
_FORMAT_1 = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE blobs (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE bundles (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, is_target INTEGER NOT NULL, path TEXT NOT NULL,
    facts BLOB NOT NULL,  -- a scan's outline, or the file's dependencies
    pieces BLOB NOT NULL,
    tree BLOB
);
CREATE TABLE files (
    bundle INTEGER PRIMARY KEY REFERENCES bundles ON DELETE CASCADE, key TEXT NOT NULL,
    language TEXT NOT NULL, encoding TEXT NOT NULL, lines INTEGER NOT NULL, sha256 TEXT NOT NULL,
    size INTEGER NOT NULL, parsed INTEGER NOT NULL, notice TEXT NOT NULL
);
CREATE TABLE placements (
    bundle INTEGER NOT NULL REFERENCES bundles ON DELETE CASCADE, record TEXT NOT NULL, kind TEXT NOT NULL,
    PRIMARY KEY (bundle, record)
) WITHOUT ROWID;
CREATE INDEX placements_by_record ON placements (record);
CREATE TABLE summaries (
    bundle INTEGER NOT NULL REFERENCES bundles ON DELETE CASCADE, start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX summaries_by_bundle ON summaries (bundle, key);
CREATE INDEX summaries_by_key ON summaries (key);
CREATE TABLE vectors (key TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE snapshots (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, header BLOB NOT NULL);
CREATE TABLE entries (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE, path TEXT NOT NULL, stamp TEXT NOT NULL,
    scan INTEGER, links INTEGER, reason TEXT, oversize INTEGER NOT NULL,
    PRIMARY KEY (snapshot, path)
) WITHOUT ROWID;
"""

# `resolutions` has a row for each file of a snapshot. `keys` finds those rows by the hash of a key that the file
# provides, such as a name that it defines, or by one that it uses.
_FORMAT_2 = """
ALTER TABLE files ADD COLUMN secrets INTEGER NOT NULL DEFAULT 0;
CREATE INDEX files_by_hash ON files (sha256);
CREATE TABLE resolutions (
    id INTEGER PRIMARY KEY, snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE, path TEXT NOT NULL,
    symbols TEXT NOT NULL,  -- a JSON object: how many it defines of each kind
    edges INTEGER NOT NULL DEFAULT 0,
    looked_up BLOB NOT NULL DEFAULT x'',  -- a CRC-32 for each key that the resolution depends on
    provided BLOB NOT NULL,
    resolution BLOB,
    UNIQUE (snapshot, path)
);
CREATE TABLE keys (
    snapshot INTEGER NOT NULL, key INTEGER NOT NULL, file INTEGER NOT NULL, PRIMARY KEY (snapshot, key, file)
) WITHOUT ROWID;
"""


def statements_after(found: int) -> list[str]:
    """What turns a catalog of format `found`, or an empty file for 0, into the current format."""
    scripts = (_FORMAT_1, _FORMAT_2)
    return [*"".join(scripts[found:]).split(";\n"), f"PRAGMA user_version = {len(scripts)}"]
