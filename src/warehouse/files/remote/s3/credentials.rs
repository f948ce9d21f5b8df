//! The credentials for a bucket. No service is asked for them unless the user's settings or variables name it.

use std::sync::Arc;

use object_store::StaticCredentialProvider;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredential, AwsCredentialProvider};

use super::bucket::{Bucket, Options, variable};
use crate::error::{Error, Result};
use crate::settings::keys;
use crate::warehouse::files::remote::mount_hint;

/// The variables by which Kubernetes and container services hand a role to a program. Each source needs all of its own.
const ROLE_SOURCES: [&[&str]; 3] = [
    &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
    &["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
];

/// `None` if requests are to be anonymous.
pub fn provider(bucket: &Bucket, options: &Options) -> Result<Option<AwsCredentialProvider>> {
    let classes = options.get(&keys::S3_CREDENTIALS_PROVIDER).unwrap_or_default();
    if classes.contains("AssumedRole") {
        return Err(Error::unsupported("AssumedRoleCredentialProvider").hint("Give the role's temporary keys instead."));
    }
    if classes.split(',').next().is_some_and(|first| first.contains("Anonymous")) {
        return Ok(None);
    }
    if let Some(credential) = given_keys(options)? {
        return Ok(Some(Arc::new(StaticCredentialProvider::new(credential))));
    }
    let role = ROLE_SOURCES.into_iter().find(|names| names.iter().all(|name| variable(&[name]).is_some()));
    let may_ask_instance = (classes.contains("InstanceProfile") || classes.contains("IAMInstance"))
        && !variable(&["AWS_EC2_METADATA_DISABLED"]).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    match role {
        Some(names) => from_service(bucket, names).map(Some),
        // Told of no other source, object_store asks the instance's metadata service.
        None if may_ask_instance => from_service(bucket, &[]).map(Some),
        None if classes.contains("Anonymous") => Ok(None),
        None => Err(Error::semantic("there are no credentials for S3").hint(format!(
            "Set {} and {}, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.\n{}",
            keys::S3_ACCESS_KEY.name(),
            keys::S3_SECRET_KEY.name(),
            mount_hint(&bucket.spellings()[0]),
        ))),
    }
}

/// From the settings, or else from the environment, but never some from each.
fn given_keys(options: &Options) -> Result<Option<AwsCredential>> {
    let configured =
        [&keys::S3_ACCESS_KEY, &keys::S3_SECRET_KEY, &keys::S3_SESSION_TOKEN].map(|key| (key.name(), options.get(key)));
    let inherited =
        ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(|name| (name, variable(&[name])));
    for source in [configured, inherited] {
        let is_unfit = |value: &String| !value.bytes().all(|byte| byte.is_ascii_graphic());
        if let Some((name, _)) = source.iter().find(|(_, value)| value.as_ref().is_some_and(is_unfit)) {
            return Err(Error::semantic(format!("{name} holds a character that no S3 key has")));
        }
        match source {
            [(_, Some(key_id)), (_, Some(secret_key)), (_, token)] => {
                return Ok(Some(AwsCredential { key_id, secret_key, token }));
            }
            [(_, None), (_, None), _] => {}
            [(given, Some(_)), (missing, None), _] | [(missing, None), (given, Some(_)), _] => {
                return Err(Error::semantic(format!("{given} is set, but {missing} is not")));
            }
        }
    }
    Ok(None)
}

/// Credentials that a service issues and renews, which these variables lead to.
fn from_service(bucket: &Bucket, names: &[&str]) -> Result<AwsCredentialProvider> {
    let mut builder = AmazonS3Builder::new().with_bucket_name(&bucket.name).with_region(&bucket.region);
    for name in names.iter().chain(&["AWS_ROLE_SESSION_NAME", "AWS_ENDPOINT_URL_STS"]) {
        if let (Ok(key), Some(value)) = (name.to_lowercase().parse::<AmazonS3ConfigKey>(), variable(&[name])) {
            builder = builder.with_config(key, value);
        }
    }
    Ok(Arc::clone(builder.build().map_err(Error::execution)?.credentials()))
}
