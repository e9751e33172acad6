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

-- What stands behind an evaluation, kept apart so that the rotation's daily reads stay narrow.
CREATE TABLE evaluation_details (
    market         TEXT NOT NULL,
    date           DATE NOT NULL,
    track          TEXT NOT NULL,
    code           TEXT NOT NULL,
    justifications JSON_TEXT NOT NULL,  -- a sentence for each score
    evidence       JSON_TEXT NOT NULL,  -- claims, as checked
    sources        JSON_TEXT NOT NULL,
    research       TEXT NOT NULL,       -- searched, not_searched or failed
    input          JSON_TEXT NOT NULL,  -- what the scorer was given
    reply          TEXT NOT NULL,       -- what it answered, word for word
    PRIMARY KEY (market, track, date, code)
);
CREATE VIEW public_evaluation_details AS SELECT * FROM evaluation_details;

-- The extractor's result for a model's evaluation. There is no row if it failed.
CREATE TABLE extractions (
    market      TEXT NOT NULL,
    date        DATE NOT NULL,
    code        TEXT NOT NULL,
    themes      JSON_TEXT NOT NULL,
    competitors JSON_TEXT NOT NULL,
    PRIMARY KEY (market, code, date)
);
CREATE VIEW public_extractions AS SELECT * FROM extractions;

-- A row for each request, written before it is sent.
CREATE TABLE llm_calls (
    id                 INTEGER PRIMARY KEY,
    market             TEXT NOT NULL,
    date               DATE NOT NULL,
    code               TEXT NOT NULL,
    account            TEXT NOT NULL,     -- whose cap it counts against: a night or a bench
    role               TEXT NOT NULL,
    backend            TEXT NOT NULL,
    model              TEXT NOT NULL,
    prompt_version     TEXT NOT NULL,
    status             TEXT NOT NULL,
    message            TEXT,              -- what was wrong
    input_tokens       INTEGER,           -- the five counts are null where no usage came back
    cache_read_tokens  INTEGER,
    cache_write_tokens INTEGER,
    output_tokens      INTEGER,
    searches           INTEGER,
    reserved_usd       REAL NOT NULL,
    cost_usd           REAL NOT NULL,     -- the reservation, until and unless the usage is known
    requested_at       INSTANT NOT NULL,
    settled_at         INSTANT,
    request_id         TEXT,
    batch_key          TEXT,
    batch_id           TEXT,
    reply              JSON_TEXT,
    is_reusable        BOOLEAN NOT NULL DEFAULT 0  -- a rerun takes up the review from this reply
);
CREATE INDEX llm_calls_by_account ON llm_calls (account, cost_usd, code);
CREATE INDEX llm_calls_by_time ON llm_calls (requested_at, cost_usd);
CREATE VIEW public_llm_calls AS
SELECT market, date, code, role, model, status, input_tokens, cache_read_tokens,
       cache_write_tokens, output_tokens, searches, cost_usd, reserved_usd, account, backend,
       prompt_version, message, requested_at, settled_at, request_id, batch_id
FROM llm_calls;

-- Message Batches that are out. A row goes once every stock in it is settled.
CREATE TABLE open_batches (
    key          TEXT PRIMARY KEY,    -- ours, stored before the batch is sent
    id           TEXT,                -- the service's, once it is known to have the batch
    market       TEXT NOT NULL,
    date         DATE NOT NULL,
    submitted_at INSTANT NOT NULL,
    roles        JSON_TEXT NOT NULL,  -- the mode, models and prices that it was sent under
    dossiers     JSON_TEXT NOT NULL   -- the inputs, which late replies are checked against
);
