-- When the job had last been planned as the clock was set back. Should the clock return, no run before then is owed.
ALTER TABLE jobs ADD COLUMN reached INTEGER NOT NULL DEFAULT 0;
