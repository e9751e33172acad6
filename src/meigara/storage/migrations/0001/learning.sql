-- The scored days whose outcomes are written. A day's row and its outcomes never change.
CREATE TABLE matured_days (
    market     TEXT NOT NULL,
    date       DATE NOT NULL,     -- the scored day
    horizon    INTEGER NOT NULL,
    written_on DATE NOT NULL,     -- the first run on or after date + horizon
    stocks     INTEGER NOT NULL,
    missing    INTEGER NOT NULL,  -- of those, the ones without a price
    delisted   INTEGER NOT NULL,  -- of those, the ones that had left the market
    ic_quant   REAL,              -- of quant_score among the stocks that passed, if enough did
    PRIMARY KEY (market, horizon, date)
);
CREATE VIEW public_matured_days AS SELECT * FROM matured_days;

-- Matured days that the weights have yet to learn from.
CREATE TABLE unlearned_days (
    market     TEXT NOT NULL,
    date       DATE NOT NULL,
    written_on DATE NOT NULL,
    PRIMARY KEY (market, date)
);

-- A row for each update: the weights after it, and the ICs behind it.
CREATE TABLE weights (
    market      TEXT NOT NULL,
    date        DATE NOT NULL,     -- the scored day
    track       TEXT NOT NULL,
    applied_on  DATE NOT NULL,     -- the first day ranked in shadow by these weights
    business    REAL NOT NULL,
    value       REAL NOT NULL,
    momentum    REAL NOT NULL,
    ic_business REAL NOT NULL,
    ic_value    REAL NOT NULL,
    ic_momentum REAL NOT NULL,
    ic_fixed    REAL NOT NULL,     -- of the totals as they stood on the scored day
    ic_learned  REAL NOT NULL,
    sample_size INTEGER NOT NULL,
    updates     INTEGER NOT NULL,  -- so far, this one included
    state       TEXT NOT NULL CHECK (state IN ('warmup', 'active')),
    PRIMARY KEY (market, track, date)
);
CREATE VIEW public_weights AS SELECT * FROM weights;

-- Lets a day's shadow rows pass over the years of evaluations that have expired.
CREATE INDEX evaluations_unexpired ON evaluations (market, track, expires_on);
