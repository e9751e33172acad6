-- What would show an evaluation wrong, and its forecast, both as its author gave them.
ALTER TABLE evaluation_details ADD COLUMN tripwires JSON_TEXT NOT NULL DEFAULT '[]';
ALTER TABLE evaluation_details ADD COLUMN profit_up_probability REAL;
-- The filings whose notes the scorer was given.
ALTER TABLE evaluation_details ADD COLUMN filings JSON_TEXT NOT NULL DEFAULT '[]';

-- The reader's notes: a row for each part of a filing, so that no part is paid for twice.
CREATE TABLE filing_notes (
    market         TEXT NOT NULL,
    code           TEXT NOT NULL,
    filing_id      TEXT NOT NULL,
    passages       JSON_TEXT NOT NULL,  -- the numbers of those that were sent
    model          TEXT NOT NULL,
    prompt_version TEXT NOT NULL,
    notes          JSON_TEXT NOT NULL,  -- only those whose quote stands in its passage
    dropped        INTEGER NOT NULL,    -- how many others there were
    is_failed      BOOLEAN NOT NULL,    -- the model gave no usable answer
    read_at        INSTANT NOT NULL
);
CREATE INDEX filing_notes_by_filing ON filing_notes (market, filing_id);
CREATE VIEW public_filing_notes AS
SELECT filing_notes.*, filings.date FROM filing_notes LEFT JOIN filings USING (market, filing_id);
