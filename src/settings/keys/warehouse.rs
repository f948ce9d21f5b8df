//! Keys for where files live, for locks and for the trash.

use std::time::Duration;

use crate::settings::ByteSize;

keys! {
    /// The file system of a path with no scheme. Empty means the stand-in for HDFS in `$HIVESH_HOME/fs`; `file:///` means the real disk; it can also be `hdfs://…` or `s3a://…`.
    DEFAULT_FS: String = "fs.defaultFS", "";
    /// The folder for databases, and for the tables of `default`.
    WAREHOUSE_DIR: String = "hive.metastore.warehouse.dir", "/user/hive/warehouse";
    /// Local folders that stand in for remote prefixes, such as `hdfs://nn:8020=/data/hdfs,s3a://logs=/data/logs`.
    FS_MOUNTS: String = "hivesh.fs.mounts", "";
    /// How long a statement waits for another process's locks before it fails.
    LOCK_TIMEOUT: Duration = "hivesh.lock.timeout", "100min";
    /// How long a statement can be undone. The files that it removed are then deleted.
    TRASH_MAX_AGE: Duration = "hivesh.trash.max.age", "7d";
    /// The most that the trash holds. The oldest statements expire first; the latest stays whatever its size, unless this is 0.
    TRASH_MAX_SIZE: ByteSize = "hivesh.trash.max.size", "10GB";
}
