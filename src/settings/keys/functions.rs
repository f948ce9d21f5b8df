keys! {}
