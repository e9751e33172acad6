-- The imports that changed anything. Each market's latest can be undone, from the `undo_` tables.
CREATE TABLE imports (
    number      INTEGER PRIMARY KEY,
    market      TEXT NOT NULL,
    imported_at INSTANT NOT NULL,
    files       TEXT NOT NULL,  -- the first few, as a message names them
    undone_at   INSTANT,
    filing_ids  JSON_TEXT NOT NULL DEFAULT '[]'  -- of the filings that it added
);

-- Each time that outcomes were computed again from corrected prices.
CREATE TABLE recomputations (
    market        TEXT NOT NULL,
    date          DATE NOT NULL,     -- the latest completed day then, on which the break is shown
    first_day     DATE NOT NULL,     -- the oldest scored day that changed
    returns       INTEGER NOT NULL,  -- how many changed
    recomputed_at INSTANT NOT NULL
);
