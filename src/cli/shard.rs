//! Finds which shard to run, from `--shard` or from the variables of a job scheduler.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

#[derive(Clone, Copy)]
pub(super) enum ShardChoice {
    Auto,
    Given(Position),
}

/// Shard `index` of `count`, counted from 1.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub index: u32,
    pub count: u32,
}

impl FromStr for ShardChoice {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/') {
            None if text == "auto" => Ok(Self::Auto),
            None => bail!("expected `auto`, or N/M such as 2/4"),
            Some((index, count)) => Ok(Self::Given(Position::new(index.parse()?, count.parse()?)?)),
        }
    }
}

impl Position {
    pub fn new(index: i64, count: i64) -> Result<Self> {
        ensure!(
            (1..=count).contains(&index),
            "there is no shard {index} of {count}; shards are numbered from 1 to their count"
        );
        Ok(Self {
            index: index.try_into()?,
            count: count.try_into()?,
        })
    }

    /// The innermost scheduler wins: Bazel may run inside Slurm, and Slurm be driven from CI.
    pub fn from_environment() -> Result<Self> {
        if let Some(count) = number("TEST_TOTAL_SHARDS")? {
            // Bazel takes this file as the sign that the test runner shards.
            if let Some(path) = std::env::var_os("TEST_SHARD_STATUS_FILE") {
                std::fs::write(&path, "")
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            Self::new(required("TEST_SHARD_INDEX")? + 1, count)
        } else if let Some(id) = number("SLURM_ARRAY_TASK_ID")? {
            slurm(id)
        } else if let Some(count) = number("CI_NODE_TOTAL")? {
            // GitLab gives a job that is not parallel a total of 1 and no index.
            Self::new(
                if count == 1 {
                    1
                } else {
                    required("CI_NODE_INDEX")?
                },
                count,
            )
        } else if let Some(count) = number("BUILDKITE_PARALLEL_JOB_COUNT")? {
            Self::new(required("BUILDKITE_PARALLEL_JOB")? + 1, count)
        } else {
            bail!(
                "--shard auto found no Slurm job array (SLURM_ARRAY_TASK_ID), GitLab or Buildkite parallel job (CI_NODE_TOTAL, BUILDKITE_PARALLEL_JOB_COUNT) or Bazel shard (TEST_TOTAL_SHARDS); give --shard N/M"
            )
        }
    }
}

fn slurm(id: i64) -> Result<Position> {
    let (first, count) = (
        required("SLURM_ARRAY_TASK_MIN")?,
        required("SLURM_ARRAY_TASK_COUNT")?,
    );
    let step = number("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1).max(1);
    let is_even =
        number("SLURM_ARRAY_TASK_MAX")?.is_none_or(|last| (last - first) / step + 1 == count);
    ensure!(
        is_even && (id - first) % step == 0,
        "the Slurm array's task numbers are not evenly spaced; give --shard N/M"
    );
    Position::new((id - first) / step + 1, count)
}

fn number(name: &str) -> Result<Option<i64>> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    let parse = |value: std::ffi::OsString| {
        let number = value.to_string_lossy().parse::<u32>();
        number
            .map(i64::from)
            .with_context(|| format!("{name} is `{}`, not a whole number", value.display()))
    };
    value.map(parse).transpose()
}

fn required(name: &str) -> Result<i64> {
    number(name)?.with_context(|| format!("--shard auto needs {name}, which is not set"))
}
