-- Each distinct set of settings that ever scored a day.
CREATE TABLE scoring_settings (
    id         INTEGER PRIMARY KEY,
    method     INTEGER NOT NULL,    -- the version of the formulas
    is_assumed BOOLEAN NOT NULL,    -- format 1 recorded none
    settings   JSON_TEXT NOT NULL,  -- min_peers, weights, metrics, filters and suspect
    UNIQUE (method, is_assumed, settings)
);

-- A rescore replaces a day's quant scores and leaves its totals, so the two may differ.
CREATE TABLE scored_days (
    market    TEXT NOT NULL,
    date      DATE NOT NULL,
    scores_by INTEGER NOT NULL REFERENCES scoring_settings,
    totals_by INTEGER REFERENCES scoring_settings,  -- null if the day was never ranked
    PRIMARY KEY (market, date)
) WITHOUT ROWID;

CREATE VIEW public_run_settings AS
SELECT market, date, scores.method, scores.is_assumed, scores.settings,
       totals.method AS totals_method, totals.settings AS totals_settings
FROM scored_days
JOIN scoring_settings AS scores ON scores.id = scores_by
LEFT JOIN scoring_settings AS totals ON totals.id = totals_by;

-- Format 1's days get the defaults of its release under the workspace's own settings. The values
-- below are that release's, and must not follow config/defaults. An empty metric is a figure that
-- it could score, and by default did not.
CREATE TEMP TABLE assumed AS
WITH release (settings) AS (
    SELECT json('{
        "screening": {
            "min_peers": 8,
            "weights": {
                "value": 0.3, "quality": 0.25, "growth": 0.2, "momentum": 0.15, "stability": 0.1
            },
            "metrics": {
                "earnings_yield": {"pillar": "value"},
                "book_to_price": {"pillar": "value"},
                "cash_flow_yield": {"pillar": "value"},
                "dividend_yield": {"pillar": "value"},
                "roe": {"pillar": "quality"},
                "operating_margin": {"pillar": "quality"},
                "equity_ratio": {"pillar": "quality"},
                "accruals": {"pillar": "quality", "lower_is_better": true},
                "sales_growth": {"pillar": "growth"},
                "profit_growth": {"pillar": "growth"},
                "forecast_growth": {"pillar": "growth"},
                "return_60": {"pillar": "momentum"},
                "return_120": {"pillar": "momentum"},
                "momentum_12_1": {"pillar": "momentum"},
                "drawdown": {"pillar": "momentum"},
                "volatility_60": {"pillar": "stability", "lower_is_better": true},
                "close": {}, "market_cap": {}, "traded_value_20": {}, "sales_ttm": {},
                "operating_profit_ttm": {}, "net_income_ttm": {}, "operating_cash_flow_ttm": {},
                "total_assets": {}, "equity": {}, "shares_outstanding": {}, "history_days": {},
                "days_since_trade": {}, "statement_age_days": {}
            }
        },
        "markets": {
            "jp": {
                "filters": {
                    "min_traded_value": 50000000.0, "min_market_cap": 5000000000.0,
                    "min_close": 100.0, "min_history_days": 120, "traded_within_days": 5,
                    "positive_equity": true, "max_statement_age_days": 400
                },
                "suspect": {"low": 0.6, "high": 3.0}
            },
            "us": {
                "filters": {
                    "min_traded_value": 1000000.0, "min_market_cap": 100000000.0,
                    "min_close": 2.0, "min_history_days": 120, "traded_within_days": 5,
                    "positive_equity": false, "max_statement_age_days": 400
                },
                "suspect": {"low": 0.2, "high": 5.0}
            }
        }
    }')
), laid_over (settings) AS (
    SELECT json_patch(settings, own_settings()) FROM release
), scored (metrics) AS (
    -- A metric that the release did not have cannot have been scored by it.
    SELECT json_group_object(metric.key, json_insert(metric.value, '$.lower_is_better', json('false')))
    FROM release, laid_over, json_each(laid_over.settings, '$.screening.metrics') AS metric
    WHERE json_extract(metric.value, '$.pillar') != 'none' AND metric.key IN (
        SELECT key FROM json_each(release.settings, '$.screening.metrics'))
)
SELECT market.key AS market, json_object(
    'min_peers', json_extract(settings, '$.screening.min_peers'),
    'weights', json_extract(settings, '$.screening.weights'),
    'metrics', json(metrics),
    'filters', json_extract(market.value, '$.filters'),
    'suspect', json_extract(market.value, '$.suspect')
) AS settings
FROM laid_over, scored, json_each(settings, '$.markets') AS market
WHERE market.key IN (SELECT market FROM runs WHERE status = 'completed');

INSERT INTO scoring_settings (method, is_assumed, settings)
SELECT DISTINCT 1, 1, settings FROM assumed;

INSERT INTO scored_days
SELECT market, date, id, iif(ranked_by IS NULL, NULL, id)
FROM runs JOIN assumed USING (market) JOIN scoring_settings USING (settings)
WHERE status = 'completed';

DROP TABLE assumed;
