package example;

import example.toolkit.Spirv;
import java.io.IOException;

/** Prints an empty OpenCL library. */
public final class Assembler {
    private static final int OP_MEMORY_MODEL = 14, OP_CAPABILITY = 17;
    private static final int ADDRESSES = 4, LINKAGE = 5, KERNEL = 6, PHYSICAL64 = 2, OPENCL = 2;

    public static void main(String[] arguments) throws IOException {
        Spirv library = new Spirv()
            .add(OP_CAPABILITY, ADDRESSES)
            .add(OP_CAPABILITY, LINKAGE)
            .add(OP_CAPABILITY, KERNEL)
            .add(OP_MEMORY_MODEL, PHYSICAL64, OPENCL);
        System.out.write(library.toBytes());
        System.out.flush();
    }
}
