//! Finds Java and Spark.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::source::Problem;

/// The releases whose planner the rules reproduce. `spark/plansmith/Extension.scala` checks for the same.
const SUPPORTED: &str = "4.3.";

const INSTALL_SPARK: &str = "run `pip install pyspark==4.3.0`, or set SPARK_HOME to a Spark 4.3 installation";

#[derive(Debug, Clone)]
pub struct Installation {
    pub home: PathBuf,
    pub version: String,
    pub java: PathBuf,
}

impl Installation {
    /// Spark is at `SPARK_HOME`, or else is the `pyspark` of the `python3` on the path.
    pub fn find() -> Result<Self, Problem> {
        let home = variable("SPARK_HOME").or_else(pyspark_home);
        let home = home.ok_or_else(|| Problem::new("Spark was not found").help(INSTALL_SPARK))?;
        let unusable = |cause: &str| Problem::new(format!("{} holds {cause}", home.display())).help(INSTALL_SPARK);
        let version = version_in(&home).ok_or_else(|| unusable("no Spark"))?;
        if !version.starts_with(SUPPORTED) {
            return Err(unusable(&format!("Spark {version}, which is not supported")));
        }
        let java = variable("JAVA_HOME").map_or_else(|| "java".into(), |home| home.join("bin/java"));
        let java = which::which(java).map_err(|_| {
            Problem::new("Java was not found").help("install Java 17 or later, and put it on PATH or set JAVA_HOME")
        })?;
        Ok(Self { home, version, java })
    }

    /// The class path of Spark's own jars.
    pub fn class_path(&self) -> PathBuf {
        self.home.join("jars/*")
    }

    /// One of Spark's launch scripts, such as `spark-submit`.
    pub fn script(&self, name: &str) -> Command {
        let mut command = Command::new(self.home.join("bin").join(name));
        command.env("SPARK_HOME", &self.home);
        command
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn pyspark_home() -> Option<PathBuf> {
    // The working directory leaves the path first, so that no file in it is run as a module.
    let script = "import sys; sys.path = [entry for entry in sys.path if entry]; import importlib.util; \
        print(importlib.util.find_spec('pyspark').submodule_search_locations[0])";
    let output = Command::new("python3").args(["-c", script]).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim_end().into())
}

fn version_in(home: &Path) -> Option<String> {
    std::fs::read_dir(home.join("jars")).ok()?.flatten().find_map(|jar| {
        let name = jar.file_name().into_string().ok()?;
        let (_scala, version) = name.strip_prefix("spark-core_")?.strip_suffix(".jar")?.split_once('-')?;
        Some(version.to_owned())
    })
}
