//! Compiles the embedded Scala source with Spark's own compiler, and keeps the jars in the user's cache.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use include_dir::{Dir, include_dir};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::Installation;
use crate::source::{Problem, cache_folder, create_private_folder};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/spark/plansmith");

/// Where `spark/plansmith/Planner.scala` looks for the binary.
const BINARY_ENTRY: &str = "plansmith/bin/plansmith";

const COMPILER: [&str; 4] = ["-XX:TieredStopAtLevel=1", "-Xss8m", "scala.tools.nsc.Main", "-usejavacp"];
const WARNINGS: [&str; 4] = ["-Werror", "-deprecation", "-feature", "-Wunused:imports,privates,locals"];

impl Installation {
    /// The Scala side alone.
    pub fn classes_jar(&self) -> Result<PathBuf, Problem> {
        self.cached("classes.jar", |draft| {
            let folder = tempfile::tempdir()?;
            SOURCE.extract(folder.path())?;
            let mut scalac = Command::new(&self.java);
            scalac.arg("-cp").arg(self.class_path()).args(COMPILER).args(WARNINGS).arg("-d").arg(draft);
            let output = scalac.current_dir(folder.path()).args(SOURCE.files().map(|file| file.path())).output()?;
            let messages = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            if output.status.success() { Ok(()) } else { Err(io::Error::other(messages)) }
        })
    }

    /// The Scala side and this binary: all that a cluster needs.
    pub fn extension_jar(&self) -> Result<PathBuf, Problem> {
        let classes = self.classes_jar()?;
        let binary = std::env::current_exe().and_then(fs::read);
        let binary = binary.map_err(|error| Problem::new(format!("cannot read the plansmith binary: {error}")))?;
        self.cached(&format!("plansmith-{:016x}.jar", xxh3_64(&binary)), |draft| {
            fs::copy(classes, draft)?;
            let mut jar = ZipWriter::new_append(File::options().read(true).write(true).open(draft)?)?;
            jar.start_file(BINARY_ENTRY, SimpleFileOptions::default())?;
            jar.write_all(&binary)?;
            Ok(jar.finish().map(drop)?)
        })
    }

    /// A file in the cache, built if it is missing. Of several processes that want it, one builds and the rest wait.
    fn cached(&self, name: &str, build: impl FnOnce(&Path) -> io::Result<()>) -> Result<PathBuf, Problem> {
        let homeless = || Problem::new("there is no folder for a cache").help("set HOME or XDG_CACHE_HOME");
        let folder = cache_folder(&self.cache_key()).ok_or_else(homeless)?;
        let path = folder.join(name);
        let fill = || {
            create_private_folder(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            lock.lock()?;
            if !path.exists() {
                let draft = folder.join("draft.jar");
                build(&draft)?;
                fs::rename(draft, &path)?;
            }
            io::Result::Ok(())
        };
        if !path.exists() {
            fill().map_err(|error| Problem::new(format!("cannot build {}: {error}", path.display())))?;
        }
        Ok(path)
    }

    fn cache_key(&self) -> String {
        let mut digest = Xxh3::new();
        SOURCE.files().for_each(|file| digest.update(file.contents()));
        format!("spark-{}-{:016x}", self.version, digest.digest())
    }
}
