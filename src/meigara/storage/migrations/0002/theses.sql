-- The user's own reasons for owning or following a stock.
CREATE TABLE theses (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, since `thesis remove` takes it
    market TEXT NOT NULL,
    date   DATE NOT NULL,                      -- when it was added
    code   TEXT NOT NULL,
    text   TEXT NOT NULL
);
CREATE VIEW public_theses AS SELECT market, date, code, text, id FROM theses;

-- A thesis has tripwires, and so has an evaluation, which is named by its track and date.
CREATE TABLE tripwires (
    id      INTEGER PRIMARY KEY,
    market  TEXT NOT NULL,
    date    DATE NOT NULL,
    code    TEXT NOT NULL,
    thesis  INTEGER REFERENCES theses ON DELETE CASCADE,
    track   TEXT,
    text    TEXT NOT NULL,
    formula TEXT NOT NULL,
    status  TEXT NOT NULL,  -- given, set, or why it was dropped: unreadable, uses_price, not_false
    is_steady BOOLEAN NOT NULL DEFAULT 0,  -- whether only the stock's own statements move it
    ends_on DATE NOT NULL   -- the last day on which it is checked
);
CREATE INDEX tripwires_by_code ON tripwires (market, code, ends_on);
CREATE INDEX tripwires_unsteady ON tripwires (market, ends_on)
WHERE NOT is_steady AND status IN ('given', 'set');

-- A stretch of days on which a tripwire was true.
CREATE TABLE tripwire_firings (
    tripwire   INTEGER NOT NULL REFERENCES tripwires ON DELETE CASCADE,
    fired_on   DATE NOT NULL,
    cleared_on DATE,
    figures    JSON_TEXT NOT NULL,  -- those of its formula, on the day on which it fired
    PRIMARY KEY (tripwire, fired_on)
);
CREATE INDEX tripwire_firings_by_day ON tripwire_firings (fired_on);

CREATE VIEW public_tripwires AS
SELECT market, date, code, CAST(iif(thesis IS NULL, 'model', 'user') AS TEXT) AS author,
       text, formula, fired_on, cleared_on, track, thesis, ends_on
FROM tripwires LEFT JOIN tripwire_firings AS own ON tripwire = id AND NOT EXISTS (
    SELECT 1 FROM tripwire_firings WHERE tripwire = own.tripwire AND fired_on > own.fired_on
)
WHERE status = 'set';

CREATE VIEW public_dropped_tripwires AS
SELECT market, date, code, track, text, formula, status AS reason
FROM tripwires WHERE status NOT IN ('given', 'set');
