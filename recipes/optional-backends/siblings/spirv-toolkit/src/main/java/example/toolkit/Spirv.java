package example.toolkit;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** A SPIR-V module that is being written. */
public final class Spirv {
    private static final int MAGIC = 0x07230203;
    private static final int VERSION = 0x00010200;

    private final List<Integer> words = new ArrayList<>(List.of(MAGIC, VERSION, 0, 1, 0));

    public Spirv add(int opcode, int... operands) {
        words.add((operands.length + 1) << 16 | opcode);
        for (int operand : operands) {
            words.add(operand);
        }
        return this;
    }

    public byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(4 * words.size()).order(ByteOrder.LITTLE_ENDIAN);
        words.forEach(bytes::putInt);
        return bytes.array();
    }
}
