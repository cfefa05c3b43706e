use nir_from_rust::{libclc, nir_has_libclc, vector_name};

fn main() {
    println!("NIR knows {}, and has libclc: {}", vector_name(), nir_has_libclc(64));
    let words = libclc(64).expect("the recipe embeds this module");
    println!("libclc starts with {:#010x}, and has {} words", words[0], words.len());
}
