-- One row for each message and target. It turns `unknown` before it is sent, so a crash leaves it so.
CREATE TABLE notifications (
    id           INTEGER PRIMARY KEY,
    market       TEXT NOT NULL,
    date         DATE NOT NULL,
    kind         TEXT NOT NULL,
    target       TEXT NOT NULL,     -- a label, never the URL
    fingerprint  TEXT NOT NULL,     -- of the body, or of the request for it
    body         TEXT NOT NULL,
    footer       TEXT NOT NULL,     -- kept whole when the body has to be shortened
    attachment   TEXT,              -- below data/, with forward slashes
    status       TEXT NOT NULL DEFAULT 'pending'
                 CHECK (status IN ('pending', 'sent', 'failed', 'unknown')),
    is_due       BOOLEAN NOT NULL DEFAULT 1,  -- whether the next run will try it
    attempts     INTEGER NOT NULL DEFAULT 0,
    cause        TEXT,              -- why it is failed or unknown
    queued_at    INSTANT NOT NULL,
    attempted_at INSTANT,
    mentioned_in TEXT,              -- market and date of the digest that said it was unknown
    UNIQUE (market, date, kind, target, fingerprint)
);
CREATE VIEW public_notifications AS
SELECT market, date, kind, target, status, attempts, is_due, cause, queued_at, attempted_at, body
FROM notifications;
