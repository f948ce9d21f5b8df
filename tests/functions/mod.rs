//! Functions: their declarations, and properties checked against plain models.

mod declarations;
