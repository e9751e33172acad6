-- Each different backtest that was run. `id` is a hash of what it asked.
CREATE TABLE backtests_tried (
    id TEXT PRIMARY KEY,
    market TEXT NOT NULL,
    formula TEXT,
    rank_by TEXT NOT NULL
);
