package standin;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What the clients, and another plugin, have of one player. */
final class Client {
    /** The UUID, and maybe a slash and a label. */
    final String id;
    final UUID uuid;
    /** The messages that no step has read yet. */
    final Queue<String> told = new ConcurrentLinkedQueue<>();
    /** The newest connection, and the newest that has entered a world. */
    volatile Connection arriving, playing;
    Connection lingering;
    Holder<EntityStore> copy;
    /** Null for the name in the player's file. */
    volatile String name;
    /** The referral data of the next connection. */
    byte[] brings;
    /** The host, port and data of a referral that no step has read yet. */
    volatile String referral;
    volatile boolean followsReferrals = true, getsReady = true;
    volatile long answerMillis;

    Client(String id) {
        this.id = id;
        uuid = UUID.fromString(id.split("/")[0]);
    }

    boolean wantsNews() {
        return id.contains("/");
    }

    void announce(String news) {
        if (wantsNews()) {
            Host.print("news " + id + " " + news);
        }
    }
}
