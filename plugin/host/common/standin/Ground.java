package standin;

/** Every world's terrain. {@link Host} describes it. */
public final class Ground {
    private Ground() {}

    /** The lowest Y that is not rock. */
    public static int heightAt(int x, int z) {
        if (x >= 100 && x < 110) {
            return 128;
        }
        return isLava(x, 63, z) ? 63 : 64;
    }

    public static boolean isLava(int x, int y, int z) {
        return x >= 200 && x < 210 && y == 63;
    }
}
