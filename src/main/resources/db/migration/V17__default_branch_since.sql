-- Since when the default branch has been what it is. What HEAD meant before that time is not recorded.
ALTER TABLE repositories ADD COLUMN default_branch_since timestamptz NOT NULL DEFAULT now();
