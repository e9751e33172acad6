-- Every call of an agent and every answer of the person, with what was decided.
CREATE TABLE audit (
    id          TEXT PRIMARY KEY,
    market      TEXT,                -- null unless the call concerned exactly one
    date        DATE NOT NULL,       -- of the call, in UTC
    called_at   INSTANT NOT NULL,
    session     TEXT NOT NULL,       -- one run of the server, or `person`
    tool        TEXT NOT NULL,
    arguments   TEXT NOT NULL,       -- JSON as sent, without secrets, and cut where overlong
    decision    TEXT NOT NULL,
    control     TEXT,                -- the one that refused, or that answered a repeat
    detail      TEXT,
    fingerprint TEXT,                -- of the action, as in approvals and intents
    cost_usd    REAL NOT NULL
);
CREATE INDEX audit_by_time ON audit (called_at);
CREATE VIEW public_audit AS SELECT * FROM audit;

CREATE TABLE approvals (
    id           TEXT PRIMARY KEY,
    market       TEXT,
    date         DATE NOT NULL,
    tool         TEXT NOT NULL,
    arguments    JSON_TEXT NOT NULL,  -- with every default and name resolved
    fingerprint  TEXT NOT NULL,       -- SHA-256 of the tool and those arguments
    max_usd      REAL NOT NULL,
    effect       TEXT NOT NULL,       -- what will happen, in the code's words
    reason       TEXT NOT NULL,       -- why, in the agent's words
    status       TEXT NOT NULL
                 CHECK (status IN ('pending', 'approved', 'declined', 'used', 'void')),
    requested_at INSTANT NOT NULL,
    expires_at   INSTANT NOT NULL
);
CREATE VIEW public_approvals AS SELECT * FROM approvals;

-- A row for each action, written before it starts.
CREATE TABLE intents (
    id          TEXT PRIMARY KEY,
    market      TEXT,
    session     TEXT NOT NULL,
    tool        TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    status      TEXT NOT NULL CHECK (status IN ('running', 'done', 'failed', 'unknown')),
    message     TEXT NOT NULL,     -- how it ended
    cost_usd    REAL NOT NULL,     -- the most that it may spend, until it has ended
    last_call   INTEGER NOT NULL,  -- the ledger's last row when it began
    started_at  INSTANT NOT NULL
);
CREATE INDEX intents_by_time ON intents (started_at);
