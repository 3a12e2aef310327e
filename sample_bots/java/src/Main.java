import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Base64;
import org.msgpack.core.MessagePack;

/** Speaks the protocol. The bot's play is in Strategy.java. */
public final class Main {
    public static void main(String[] args) throws IOException {
        // Stdout is for replies, so whatever the strategy prints goes to the log.
        var replies = System.out;
        System.setOut(System.err);

        var input = new BufferedReader(new InputStreamReader(System.in));
        var reply = MessagePack.newDefaultBufferPacker();
        Message hello = null;
        for (String line; (line = input.readLine()) != null; ) {
            var unpacker = MessagePack.newDefaultUnpacker(Base64.getDecoder().decode(line));
            var message = new Message(unpacker.unpackValue());
            switch (message.string("type")) {
                case "hello":
                    hello = message;
                    reply.packMapHeader(1).packString("type").packString("ready");
                    break;
                case "turn":
                    reply.packMapHeader(2).packString("id").packInt(message.integer("id"));
                    reply.packString("move").packString(Strategy.choose(hello, message));
                    break;
                case "bye":
                    return;
                default:
                    continue;
            }
            replies.println(Base64.getEncoder().encodeToString(reply.toByteArray()));
            replies.flush();
            reply.clear();
        }
    }
}
