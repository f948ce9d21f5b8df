//! Keys for reaching HDFS and S3.

use std::time::Duration;

keys! {
    /// The remote file systems that may be contacted, such as `hdfs://mycluster,s3a://logs`, or `*` for any.
    FS_ALLOWED: String = "hivesh.fs.allowed", "*";
    /// How long HDFS or S3 may stay silent before the statement fails.
    FS_TIMEOUT: Duration = "hivesh.fs.timeout", "20s";
    /// With its secret, outranks `AWS_ACCESS_KEY_ID`. Each `fs.s3a.KEY` can be set for one bucket as `fs.s3a.bucket.NAME.KEY`.
    S3_ACCESS_KEY: String = "fs.s3a.access.key", "";
    /// The secret of `fs.s3a.access.key`.
    S3_SECRET_KEY: String = "fs.s3a.secret.key", "";
    /// The token of a temporary `fs.s3a.access.key`.
    S3_SESSION_TOKEN: String = "fs.s3a.session.token", "";
    /// Hadoop's classes. Naming an anonymous one first sends no keys, and naming an instance profile one lets it be asked if there are none.
    S3_CREDENTIALS_PROVIDER: String = "fs.s3a.aws.credentials.provider", "";
    /// The host or URL of the S3 service. Empty means `AWS_ENDPOINT_URL`, or else Amazon's.
    S3_ENDPOINT: String = "fs.s3a.endpoint", "";
    /// The bucket's region. Empty means the endpoint's, `AWS_REGION`, or else `us-east-1`.
    S3_REGION: String = "fs.s3a.endpoint.region", "";
    /// Whether a URL names the bucket in its path instead of its host.
    S3_PATH_STYLE: bool = "fs.s3a.path.style.access", "false";
    /// Whether an endpoint with no scheme is reached by HTTPS.
    S3_SSL: bool = "fs.s3a.connection.ssl.enabled", "true";
    /// How S3 is to encrypt new objects: `AES256`, `SSE-KMS` or `DSSE-KMS`. Empty means as the bucket says.
    S3_ENCRYPTION: String = "fs.s3a.encryption.algorithm", "";
    /// The KMS key for new objects.
    S3_ENCRYPTION_KEY: String = "fs.s3a.encryption.key", "";
}
