-- A model's note on one company, from what was known on `date`. No score reads it.
CREATE TABLE notes (
    market          TEXT NOT NULL,
    date            DATE NOT NULL,
    code            TEXT NOT NULL,
    occasion        TEXT,                -- the news that a night wrote it for; null if asked for
    question        TEXT NOT NULL,
    summary         TEXT NOT NULL,
    answer          TEXT NOT NULL,
    what_changed    TEXT NOT NULL,
    one_offs        TEXT NOT NULL,
    case_against    TEXT NOT NULL,
    price_assumes   TEXT NOT NULL,
    evidence        JSON_TEXT NOT NULL,
    filings         JSON_TEXT NOT NULL,
    filings_given   TEXT NOT NULL,       -- whole, notes or none
    backend         TEXT NOT NULL,
    model           TEXT NOT NULL,
    prompt_version  TEXT NOT NULL,
    cost_usd        REAL NOT NULL,
    written_at      INSTANT NOT NULL,
    disclosures_key TEXT NOT NULL,       -- a hash of the figures and the newest filing
    request_key     TEXT NOT NULL        -- a hash of all that the writer was given
);
CREATE INDEX notes_by_stock ON notes (market, code, date);
CREATE INDEX notes_by_request ON notes (request_key);
CREATE VIEW public_notes AS
SELECT market, date, code, occasion, question, summary, answer, what_changed, one_offs,
       case_against, price_assumes, evidence, filings, filings_given, backend, model,
       prompt_version, cost_usd, written_at
FROM notes;
