-- Companies' filings. Their passages and search terms are in the Parquet files of their bundle.
CREATE TABLE filings (
    number        INTEGER PRIMARY KEY,
    market        TEXT NOT NULL,
    filing_id     TEXT NOT NULL,
    source_id     TEXT,                -- the regulator's id, where it is known
    fingerprint   TEXT NOT NULL,
    code          TEXT NOT NULL,
    date          DATE NOT NULL,       -- the day filed
    kind          TEXT NOT NULL,
    title         TEXT NOT NULL,
    period_end    DATE,
    url           TEXT,
    is_amendment  BOOLEAN NOT NULL,
    amends        TEXT,
    is_withdrawn  BOOLEAN NOT NULL DEFAULT 0,
    withdrawn_on  DATE,
    sections      JSON_TEXT NOT NULL,
    absent        JSON_TEXT NOT NULL,
    topics        JSON_TEXT NOT NULL,
    going_concern TEXT,
    holding       JSON_TEXT,
    new_risks     JSON_TEXT NOT NULL,  -- passage numbers
    segments      JSON_TEXT NOT NULL,
    bundle        INTEGER NOT NULL,
    text_bytes    INTEGER NOT NULL,
    UNIQUE (market, filing_id)
);
CREATE INDEX filings_by_code ON filings (market, code, date);
CREATE INDEX filings_by_date ON filings (market, date);
CREATE INDEX filings_by_source ON filings (market, source_id);
CREATE VIEW public_filings AS
SELECT market, date, code, filing_id, kind, period_end, title, url, amends, is_withdrawn,
       withdrawn_on, absent, topics, going_concern
FROM filings;

-- Kept apart, since a withdrawal may be learned of before its filing is.
CREATE TABLE filing_withdrawals (
    market    TEXT NOT NULL,
    source_id TEXT NOT NULL,
    date      DATE NOT NULL,
    PRIMARY KEY (market, source_id)
);
