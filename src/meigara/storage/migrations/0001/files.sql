-- The Parquet files that count. Live files of one table, market and part never share a date.
CREATE TABLE files (
    path       TEXT PRIMARY KEY,  -- below data/, with forward slashes
    table_name TEXT NOT NULL,
    market     TEXT NOT NULL,
    part       TEXT NOT NULL,     -- a track, horizon or signal; '' where the table has no parts
    first_date DATE NOT NULL,
    last_date  DATE NOT NULL,
    row_count  INTEGER NOT NULL,
    sha256     TEXT NOT NULL,
    retired_at INSTANT            -- set once replaced; kept a while for readers under way
);
CREATE INDEX files_live ON files (table_name, market, part, last_date) WHERE retired_at IS NULL;

-- Suspect closes that the user has accepted.
CREATE TABLE confirmations (
    market       TEXT NOT NULL,
    date         DATE NOT NULL,
    code         TEXT NOT NULL,
    confirmed_at INSTANT NOT NULL,
    PRIMARY KEY (market, date, code)
);
