-- How many rows were ever written, by any program. It tells an older copy of the database.
ALTER TABLE store_identity ADD COLUMN changes INTEGER NOT NULL DEFAULT 0;
