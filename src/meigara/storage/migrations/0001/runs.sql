-- One row for a market's day. Once completed it stays so, whatever later attempts do.
CREATE TABLE runs (
    market          TEXT NOT NULL,
    date            DATE NOT NULL,
    status          TEXT NOT NULL CHECK (status IN ('running', 'completed', 'skipped', 'failed')),
    forced          BOOLEAN NOT NULL,
    kind            TEXT NOT NULL,  -- night, catch_up, replay or rescore
    track           TEXT NOT NULL,
    started_at      INSTANT NOT NULL,
    finished_at     INSTANT,
    step            TEXT,           -- where it failed
    cause           TEXT,           -- why it failed or was skipped
    ranked_by       TEXT,           -- fixed or learned
    weight_business REAL,
    weight_value    REAL,
    weight_momentum REAL,
    PRIMARY KEY (market, date)
);
CREATE VIEW public_runs AS SELECT * FROM runs;

-- What a step wants the reader of the day's report to know.
CREATE TABLE run_notes (
    market  TEXT NOT NULL,
    date    DATE NOT NULL,
    step    TEXT NOT NULL,
    kind    TEXT NOT NULL,
    level   TEXT NOT NULL CHECK (level IN ('info', 'warning')),
    message TEXT NOT NULL,
    figures JSON_TEXT NOT NULL
);
CREATE INDEX run_notes_by_day ON run_notes (market, date);
CREATE VIEW public_run_notes AS SELECT * FROM run_notes;

CREATE TABLE selections (
    market     TEXT NOT NULL,
    date       DATE NOT NULL,
    track      TEXT NOT NULL,
    code       TEXT NOT NULL,
    reason     TEXT NOT NULL,
    position   INTEGER NOT NULL,
    detail     TEXT,  -- the kind of event, or the way into discovery
    percentile REAL,  -- on the day it was chosen; a revival is measured from here
    status     TEXT NOT NULL DEFAULT 'pending'
               CHECK (status IN ('pending', 'submitted', 'evaluated', 'failed', 'left_out')),
    cause      TEXT,  -- for failed and left_out: a short name, such as no_key or budget
    message    TEXT,  -- the same in a sentence
    PRIMARY KEY (market, track, date, code)
);
CREATE INDEX selections_unsettled ON selections (market, track, status)
    WHERE status IN ('submitted', 'failed');
CREATE VIEW public_selections AS SELECT * FROM selections;

CREATE TABLE watchlist (
    market TEXT NOT NULL,
    date   DATE NOT NULL,  -- when it was added
    code   TEXT NOT NULL,
    PRIMARY KEY (market, code)
);
CREATE VIEW public_watchlist AS SELECT * FROM watchlist;
