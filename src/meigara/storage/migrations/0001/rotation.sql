CREATE INDEX evaluations_by_expiry
    ON evaluations (market, track, expires_on, code, date, entered_on, business_score);
CREATE INDEX evaluations_not_entered ON evaluations (market, track) WHERE entered_on IS NULL;

CREATE VIEW evaluations_in_rotation AS
SELECT market, track, code, date AS last_evaluated_on, entered_on, expires_on, business_score,
       percentile AS percentile_then
FROM evaluations LEFT JOIN selections USING (market, track, date, code);
