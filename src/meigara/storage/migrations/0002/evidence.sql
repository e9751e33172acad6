-- What would show an evaluation wrong, and its forecast, both as its author gave them.
ALTER TABLE evaluation_details ADD COLUMN tripwires JSON_TEXT NOT NULL DEFAULT '[]';
ALTER TABLE evaluation_details ADD COLUMN profit_up_probability REAL;
-- The filings whose notes the scorer was given.
ALTER TABLE evaluation_details ADD COLUMN filings JSON_TEXT NOT NULL DEFAULT '[]';
