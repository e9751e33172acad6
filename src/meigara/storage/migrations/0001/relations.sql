-- An extraction's themes and competitors, with names resolved. A company's newest date counts.
CREATE TABLE relations (
    market     TEXT NOT NULL,
    date       DATE NOT NULL,
    code       TEXT NOT NULL,
    kind       TEXT NOT NULL CHECK (kind IN ('competitor', 'theme')),
    name       TEXT NOT NULL,
    target     TEXT,  -- the competitor's code or the theme's key; null where unresolved
    confidence REAL NOT NULL,
    source     TEXT NOT NULL
);
CREATE INDEX relations_by_code ON relations (market, code, date);
CREATE VIEW public_relations AS SELECT * FROM relations;

-- The user's word on a relation, which no extraction changes. Competitors are stored lower code first.
CREATE TABLE relation_verdicts (
    market  TEXT NOT NULL,
    date    DATE NOT NULL,
    code    TEXT NOT NULL,
    kind    TEXT NOT NULL CHECK (kind IN ('competitor', 'theme')),
    name    TEXT NOT NULL,
    target  TEXT NOT NULL,
    verdict TEXT NOT NULL CHECK (verdict IN ('confirmed', 'rejected')),
    PRIMARY KEY (market, kind, code, target)
);
CREATE VIEW public_relation_verdicts AS SELECT * FROM relation_verdicts;
