//! Rebuilds the binary when a file that it embeds by folder is added or removed.

fn main() {
    println!("cargo::rerun-if-changed=rules");
}
