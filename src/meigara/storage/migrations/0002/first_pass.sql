-- What `first-pass` made or sent, as against a night.
ALTER TABLE evaluations ADD COLUMN is_first_pass BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE open_batches ADD COLUMN is_first_pass BOOLEAN NOT NULL DEFAULT 0;

DROP VIEW evaluations_in_rotation;
CREATE VIEW evaluations_in_rotation AS
SELECT market, track, code, date AS last_evaluated_on, known_from, entered_on, expires_on,
       business_score, percentile AS percentile_then, backend, prompt_version, is_first_pass,
       baseline_score, model
FROM evaluations LEFT JOIN selections USING (market, track, date, code);
