//! Keeps printed text from acting as a workflow command of GitHub Actions.

use std::borrow::Cow;
use std::sync::LazyLock;

/// Whether GitHub's runner reads what litrun prints.
pub(super) fn is_active() -> bool {
    static ACTIVE: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"));
    *ACTIVE
}

/// Keeps the runner from taking a test's text for a workflow command, which it would for `::`
/// at the start of a line and for `##[` anywhere.
pub(super) fn disarm(text: &str) -> Cow<'_, str> {
    if !is_active() {
        return text.into();
    }
    let lines = text.split_inclusive('\n').map(|line| {
        let guard = if line.trim_start().starts_with("::") {
            "| "
        } else {
            ""
        };
        format!("{guard}{}", line.replace("##[", "##\\["))
    });
    lines.collect::<String>().into()
}
