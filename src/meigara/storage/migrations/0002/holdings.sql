-- One account's holdings in one market, as an import gave them. Without rows, it was emptied.
CREATE TABLE holding_snapshots (
    id            INTEGER PRIMARY KEY,
    import_number INTEGER NOT NULL,
    market        TEXT NOT NULL,
    broker        TEXT NOT NULL,  -- empty for the plain form
    account       TEXT NOT NULL,
    date          DATE NOT NULL,  -- it holds from this day's close until the account's next one
    counted_on    DATE NOT NULL   -- the day whose share basis its quantities are on
);

CREATE TABLE holdings (
    snapshot INTEGER NOT NULL REFERENCES holding_snapshots ON DELETE CASCADE,
    code     TEXT NOT NULL,  -- empty for cash and for a fund without one
    name     TEXT NOT NULL,
    kind     TEXT NOT NULL,  -- stock, fund, cash, margin or other
    quantity REAL,           -- negative when short
    cost     REAL,           -- of one share or unit
    value    REAL            -- as the file gave it
);
CREATE INDEX holdings_by_snapshot ON holdings (snapshot);

CREATE VIEW public_holding_history AS
SELECT market, date, code, account, quantity, cost, name, kind, value, broker, counted_on, snapshot
FROM holdings JOIN holding_snapshots AS own ON id = snapshot
WHERE NOT EXISTS (
    SELECT 1 FROM holding_snapshots AS other
    WHERE (other.market, other.broker, other.account, other.date)
        = (own.market, own.broker, own.account, own.date) AND other.id > own.id
);

CREATE VIEW public_holdings AS
SELECT market, date, code, account, quantity, cost, name, kind, value, broker, counted_on
FROM public_holding_history AS own
WHERE NOT EXISTS (
    SELECT 1 FROM holding_snapshots AS other
    WHERE (other.market, other.broker, other.account) = (own.market, own.broker, own.account)
        AND other.date > own.date
);
