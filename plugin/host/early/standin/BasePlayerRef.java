package standin;

/** This build has unanswered teleports only in a component. */
public abstract class BasePlayerRef {}
