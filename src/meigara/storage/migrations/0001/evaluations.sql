-- Only replies that passed validation. A stock is evaluated once for a day and track.
CREATE TABLE evaluations (
    market             TEXT NOT NULL,
    date               DATE NOT NULL,
    track              TEXT NOT NULL,
    code               TEXT NOT NULL,
    backend            TEXT NOT NULL,
    model              TEXT,
    prompt_version     TEXT NOT NULL,
    moat               INTEGER NOT NULL,
    growth             INTEGER NOT NULL,
    profitability      INTEGER NOT NULL,
    financial_strength INTEGER NOT NULL,
    management         INTEGER NOT NULL,
    risk_deduction     INTEGER NOT NULL,
    business_score     REAL NOT NULL,
    baseline_score     REAL,
    grade              TEXT NOT NULL,
    confidence         TEXT NOT NULL,
    retries            INTEGER NOT NULL,
    summary            TEXT NOT NULL,
    catalysts          JSON_TEXT NOT NULL,  -- a list of sentences
    risks              JSON_TEXT NOT NULL,  -- a list of sentences
    known_from         DATE NOT NULL,
    expires_on         DATE NOT NULL,       -- the first day on which it no longer counts
    entered_on         DATE,                -- when it joined the rotation; null until a night admits it
    received_at        INSTANT NOT NULL,
    PRIMARY KEY (market, track, date, code)
);
CREATE VIEW public_evaluations AS SELECT * FROM evaluations;
CREATE INDEX evaluations_by_code ON evaluations (market, track, code, date);
