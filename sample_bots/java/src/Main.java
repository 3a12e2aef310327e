import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Base64;
import org.msgpack.core.MessagePack;

/** Speaks the protocol. The bot's play is in Strategy.java. */
public final class Main {
    public static void main(String[] args) throws IOException {
        // Stdout is for replies, so whatever the strategy prints goes to the log.
        var replies = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
        System.setOut(System.err);

        var input = new BufferedReader(new InputStreamReader(System.in));
        var reply = MessagePack.newDefaultBufferPacker();
        Message hello = null;
        Memory memory = null;
        for (String line; (line = input.readLine()) != null; ) {
            var unpacker = MessagePack.newDefaultUnpacker(Base64.getDecoder().decode(line));
            var message = new Message(unpacker);
            switch (message.string("type")) {
                case "hello":
                    // "reuse" promises that a hello starts the bot afresh: reset your state here.
                    hello = message;
                    memory = new Memory(hello);
                    reply.packMapHeader(2).packString("type").packString("ready");
                    reply.packString("reuse").packBoolean(true);
                    break;
                case "turn":
                    memory.see(message);
                    reply.packMapHeader(2).packString("id").packInt(message.integer("id"));
                    reply.packString("move").packString(Strategy.choose(hello, message, memory));
                    break;
                case "bye":
                    if (message.flag("reuse")) {
                        continue;
                    }
                    return;
                default:
                    continue;
            }
            replies.write(Base64.getEncoder().encode(reply.toByteArray()));
            replies.write('\n');
            replies.flush();
            reply.clear();
        }
    }
}
