//! Keeps credentials out of messages, which end up in the logs of CI.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// In each choice, the one group is the secret.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:passw|passphrase|pwd|secret|token|credential|auth|jaas|[\w.]key|connection.?string)[\w.-]*";
    let quoted = |quote| format!(r#"{name}['"`]?\s*[\s=:]\s*{quote}((?:\\.|[^{quote}\\])*)"#);
    let choices = [
        quoted('\''),
        quoted('"'),
        format!(r"\bset\s+`?[\w.-]*{name}`?\s*=([^\n]*)"),
        r#"\bjdbc:\w+:([^\n'"`]*)"#.to_owned(),
        r#"://([^\s'"`]*[@?;][^\s'"`]+)"#.to_owned(),
    ];
    Regex::new(&format!("(?i-u){}", choices.join("|"))).expect("a valid pattern")
});

/// Stars out the values of settings and options that are named like secrets, and URLs with a user or parameters.
/// Every byte keeps its place.
pub fn without_secrets(text: &str) -> Cow<'_, str> {
    let starred = SECRET.replace_all(text.as_bytes(), |found: &Captures| {
        let (whole, secret) = (found.get_match(), found.iter().flatten().last().map_or(0..0, |group| group.range()));
        let hide = |(place, byte): (usize, &u8)| if secret.contains(&place) && *byte != b'\n' { b'*' } else { *byte };
        whole.range().zip(whole.as_bytes()).map(hide).collect::<Vec<_>>()
    });
    match starred {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::without_secrets;

    #[test]
    fn credentials_are_hidden_in_place() {
        for text in [
            "SET fs.s3a.secret.key = hunter2;",
            "set `fs.azure.account.key.shop.blob.core.example`=a;hunter2",
            "OPTIONS (user 'ann', password 'é\\'hunter2')",
            "OPTIONS ('sfPassword' = \"hunter2\")",
            "url 'jdbc:oracle:thin:ann/hunter2@db.example:1521'",
            "url 'jdbc:sqlserver://db.example;password={a hunter2}'",
            "cannot list s3a://ann:a/hunter2@bucket/sales",
            "FROM parquet.`https://ann@store.example/sales?sig=hunter2`",
        ] {
            let shown = without_secrets(text);
            assert!(!shown.contains("hunter2") && shown.len() == text.len(), "{shown}");
        }
    }

    #[test]
    fn other_text_stays() {
        let text =
            "SET spark.sql.shuffle.partitions=8; SELECT token FROM s3a://b/t WHERE a.token = b.token AND key = 'x'";
        assert_eq!(without_secrets(text), text);
    }
}
