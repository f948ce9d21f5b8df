mod definitions;
mod infer;
mod keeping;
mod manual;
mod moving;
mod tree;
