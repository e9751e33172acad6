-- Names a request in every copy of the store, and in spending/. An id may be used again after a
-- restore. A row of format 1 gets its key when it is first copied out.
ALTER TABLE llm_calls ADD COLUMN key TEXT;
CREATE UNIQUE INDEX llm_calls_by_key ON llm_calls (key);
