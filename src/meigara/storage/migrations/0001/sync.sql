-- How far each source has got. A mark is written in the transaction that stores what it marks.
CREATE TABLE sync_marks (
    market TEXT NOT NULL,
    kind   TEXT NOT NULL,  -- named by the source, as in 'sec.filer'
    key    TEXT NOT NULL,
    value  JSON_TEXT NOT NULL,
    PRIMARY KEY (market, kind, key)
) WITHOUT ROWID;
