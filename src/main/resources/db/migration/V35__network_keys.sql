-- The members of a fork network have the same upper bits in their origins, which a replica's stamp shows too. ReplicaTarget.networkKey explains it.
CREATE INDEX repositories_by_network_key ON repositories ((origin >> 16));
CREATE INDEX deleted_repositories_by_network_key ON deleted_repositories ((origin >> 16));
