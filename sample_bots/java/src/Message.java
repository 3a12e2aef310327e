import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.msgpack.core.MessageUnpacker;

/** One of the protocol's maps: a message, an event, the rules or the limits. */
@SuppressWarnings("unchecked")
final class Message {
    private final Map<String, Object> values = new HashMap<>();

    Message(MessageUnpacker input) throws IOException {
        for (int left = input.unpackMapHeader(); left > 0; left--) {
            values.put(input.unpackString(), read(input));
        }
    }

    private static Object read(MessageUnpacker input) throws IOException {
        switch (input.getNextFormat().getValueType()) {
            case STRING:
                return input.unpackString();
            case INTEGER:
                long whole = input.unpackLong();
                return whole == (int) whole ? (Object) (int) whole : (Object) whole;
            case FLOAT:
                return input.unpackDouble();
            case BOOLEAN:
                return input.unpackBoolean();
            case MAP:
                return new Message(input);
            case ARRAY:
                var items = new ArrayList<Object>();
                for (int left = input.unpackArrayHeader(); left > 0; left--) {
                    items.add(read(input));
                }
                return items;
            default:
                input.skipValue();
                return null;
        }
    }

    /** False if the key is absent or nil. */
    boolean has(String key) {
        return values.get(key) != null;
    }

    boolean flag(String key) {
        return has(key) && (Boolean) values.get(key);
    }

    int integer(String key) {
        return (Integer) values.get(key);
    }

    double number(String key) {
        return ((Number) values.get(key)).doubleValue();
    }

    /** Of a hello: a parameter from bot.toml, or the fallback if there is none. */
    double param(String name, double fallback) {
        return has("params") && map("params").has(name) ? map("params").number(name) : fallback;
    }

    boolean param(String name, boolean fallback) {
        return has("params") && map("params").has(name) ? map("params").flag(name) : fallback;
    }

    String string(String key) {
        return (String) values.get(key);
    }

    Message map(String key) {
        return (Message) values.get(key);
    }

    List<Integer> integers(String key) {
        return (List<Integer>) values.get(key);
    }

    List<String> strings(String key) {
        return (List<String>) values.get(key);
    }

    List<Message> maps(String key) {
        return (List<Message>) values.get(key);
    }

    @Override
    public String toString() {
        return values.toString();
    }
}
