-- Tells this store's archives from those of others in the same folder, which it must never prune.
CREATE TABLE store_identity (id TEXT NOT NULL);
INSERT INTO store_identity VALUES (lower(hex(randomblob(8))));
