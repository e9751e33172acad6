-- An imported evaluation has no confidence, and may lack the categories' scores. SQLite cannot
-- lift a NOT NULL, so the table is made anew.
CREATE TABLE evaluations_before AS SELECT * FROM evaluations;
DROP TABLE evaluations;
CREATE TABLE evaluations (
    market             TEXT NOT NULL,
    date               DATE NOT NULL,
    track              TEXT NOT NULL,
    code               TEXT NOT NULL,
    backend            TEXT NOT NULL,
    model              TEXT,
    prompt_version     TEXT NOT NULL,
    moat               INTEGER,
    growth             INTEGER,
    profitability      INTEGER,
    financial_strength INTEGER,
    management         INTEGER,
    risk_deduction     INTEGER,
    business_score     REAL NOT NULL,
    baseline_score     REAL,
    grade              TEXT NOT NULL,
    confidence         TEXT,
    retries            INTEGER NOT NULL,
    summary            TEXT NOT NULL,
    catalysts          JSON_TEXT NOT NULL,  -- a list of sentences
    risks              JSON_TEXT NOT NULL,  -- a list of sentences
    known_from         DATE NOT NULL,
    expires_on         DATE NOT NULL,       -- the first day on which it no longer counts
    entered_on         DATE,                -- when it joined the rotation; null until a night admits it
    received_at        INSTANT NOT NULL,
    PRIMARY KEY (market, track, date, code),
    CHECK (backend = 'imported' OR confidence IS NOT NULL AND
           moat + growth + profitability + financial_strength + management + risk_deduction IS NOT NULL)
);
INSERT INTO evaluations SELECT * FROM evaluations_before;
DROP TABLE evaluations_before;
CREATE INDEX evaluations_by_code ON evaluations (market, track, code, date);
CREATE INDEX evaluations_unexpired ON evaluations (market, track, expires_on);
CREATE INDEX evaluations_not_entered ON evaluations (market, track) WHERE entered_on IS NULL;

-- Each of the workspace's own rubrics that has scored. `label` is its part of a `prompt_version`.
CREATE TABLE rubrics (
    label   TEXT PRIMARY KEY,
    points  JSON_TEXT NOT NULL,  -- by category
    content JSON_TEXT NOT NULL
);

-- Imported evaluations as they were before a later import corrected them, for its undo.
CREATE TABLE replaced_evaluations (
    market      TEXT NOT NULL,
    date        DATE NOT NULL,
    code        TEXT NOT NULL,
    given       JSON_TEXT NOT NULL,  -- the scores and words, by column
    received_at INSTANT NOT NULL,
    replaced_at INSTANT NOT NULL
);
