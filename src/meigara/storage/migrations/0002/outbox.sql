-- Whether only the user's own targets may get it. Earlier messages were written for the user.
ALTER TABLE notifications ADD COLUMN is_private BOOLEAN NOT NULL DEFAULT 1;
