-- Every revision of a day's report. A file under data/reports/ counts only while a row names it.
CREATE TABLE reports (
    market          TEXT NOT NULL,
    date            DATE NOT NULL,
    revision        INTEGER NOT NULL,
    language        TEXT NOT NULL,
    markdown_path   TEXT NOT NULL,       -- below data/, with forward slashes
    markdown_sha256 TEXT NOT NULL,
    html_path       TEXT NOT NULL,
    html_sha256     TEXT NOT NULL,
    digest          TEXT NOT NULL,
    figures         JSON_TEXT NOT NULL,  -- the counts and the top of the ranking, as shown
    written_at      INSTANT NOT NULL,
    PRIMARY KEY (market, date, revision)
);
CREATE VIEW public_reports AS SELECT * FROM reports;
