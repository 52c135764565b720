"""Function words by language: articles, pronouns, prepositions, conjunctions and auxiliaries.

Published lists swallow words that can be a topic: stopwordsiso has "research" and "computer" in
English, "Gott" and "Zeit" in German, "война" and "вода" in Russian. So the common languages have
lists of their own here, and the others use only its shortest entries.
"""

from functools import lru_cache

_LONGEST_BORROWED = 3

OWN = {
    "en": """a about above after again against all almost along already also although always am among an
        and another any are aren around as at be became because become been before being below between
        both but by can cannot could couldn did didn do does doesn doing don down during each either else
        etc even ever every few for from further had hadn has hasn have haven having he her here hers
        herself him himself his how however i if in into is isn it its itself just ll many may me might
        more most much must my myself neither no nor not now of off often on once only onto or other
        others our ours out over own per rather re same several shall she should shouldn since so some
        still such than that the their theirs them themselves then there therefore these they this those
        though through throughout thus to too toward towards under until up upon us ve very via was wasn
        we were weren what when where whether which while who whom whose why will with within without
        would wouldn yet you your yours yourself""",
    "de": """ab aber alle allem allen aller alles als also am an andere anderen auch auf aus bei beim bin
        bis bist da dabei damit dann das dass daß dem den denen denn der deren des dessen dich die dies
        diese diesem diesen dieser dieses dir doch dort du durch ein eine einem einen einer eines einige
        er es etwa etwas euch für gegen gibt habe haben hat hatte hatten hier ich ihm ihn ihnen ihr ihre
        ihrem ihren ihrer im in ins ist jede jeder jedoch kann kein keine können man mehr mein meine mich
        mir mit muss müssen nach nicht noch nun nur ob oder ohne schon sehr sein seine seinem seinen
        seiner seit sich sie sind so soll sondern sowie um und uns unser unsere unter viele vom von vor
        war waren was weil welche wenn wer werden wie wieder wir wird wo wurde wurden während zu zum zur
        zwischen über""",
    "fr": """à afin ainsi alors après au aussi autre autres aux avait avant avec avoir ce cela celle celui
        ces cet cette ceux chaque chez comme dans de depuis des donc dont du elle elles en encore entre
        est et eux il ils je la le les leur leurs lors lui ma mais me mes moi mon même ne ni nos notre
        nous on ont ou où par pas peut plus pour qu quand que quel quelle qui sa sans se selon sera ses
        si son sont sous sur ta te tes toi tous tout toute toutes très tu un une vers vos votre vous
        étaient était été être""",
    "es": """al algo algunos ante antes aunque cada como con cual cuando de del desde donde durante el ella
        ellas ellos en entre era es esa ese eso esta estas este esto estos está están fue fueron ha han
        hasta hay la las le les lo los me mi muy más ni no nos o otra otras otro otros para pero por
        porque puede que quien qué se según ser si sido sin sobre son su sus sí también tiene todo todos
        tu un una unas uno unos y ya yo él""",
    "it": """ad agli ai al alla alle anche che chi ci come con cui da dal dalla degli dei del dell della
        delle dello di dopo dove e ed era essere fra gli ha hanno il in io la le lei lo loro lui ma mi
        molto ne negli nei nel nell nella nelle noi non ogni per perché più può quando quella quello
        questa queste questi questo se senza si sia sono sua sue sui sul sulla suo suoi tra tutti tutto
        un una uno è""",
    "pt": """ao aos as até com como da das de depois do dos e ela elas ele eles em entre era essa esse esta
        este está eu foi foram há isso isto já lhe mais mas me mesmo meu muito na nas nem no nos num numa
        não o os ou para pela pelas pelo pelos pode por quando que quem se sem ser seu seus sobre sua
        suas são só também tem um uma você à às é""",
    "nl": """aan al alle als ben bij daar dan dat de deze die dit doch door dus een en er geen haar had
        hebben heeft hem het hier hij hoe hun ik in is je kan kunnen maar me meer men met mij mijn moet
        na naar niet nog nu of om omdat onder ons ook op over te tegen toch toen tot tussen uit van veel
        voor waar waren was wat we wel werd wie wij worden wordt zal ze zich zij zijn zo zonder zou""",
    "sv": """alla att av blev bli de dem den denna deras dess dessa det detta dig din du där då efter eller
        en ett från för ha hade han hans har hon hur här i icke inom inte jag kan man med mellan men mig
        min mot mycket ni nu när och också om oss på sedan sig sin sina sitt ska som så till under upp ut
        utan vad var vara vi vid vilka än är över""",
    "da": """af alle at blev blive da de dem den denne der deres det dette dig din du efter eller en er et
        for fra ham han hans har havde hun hvad hvis hvor i ikke ind jeg kan man med meget men mig min
        mod noget nogle nu når og også om op os over på sig sin skal som til ud under var ved vi vil
        være været""",
    "no": """alle at av ble bli da de deg dem den denne der deres det dette din du eller en er et etter for
        fra hadde ham han hans har hun hva hvis hvor i ikke inn jeg kan man med meg men min mot mye noe
        noen nå når og også om opp oss over på seg sin skal som til under ut var ved vi vil være vært å""",
    "pl": """aby ale bardzo bez by być był była było były co czy dla do gdy gdzie go i ich jak jako je jego
        jej jest jeszcze już która które który których lub ma mnie może na nad nie nich o od oraz po pod
        przed przez przy się są ta tak także te tego tej ten też to tylko tym w we z za ze że""",
    "cs": """aby ale ani až bez by byl byla bylo byly být co do i jak jako je jeho jejich její jen ještě jsem
        jsou již k kde když která které který mezi na nad nebo není než o od po pod pro proto před při s
        se si své tak také ten to tím u v ve z za ze že""",
    "fi": """ei eivät että he hän hänen ja jo joka jonka jos jotka kanssa koska kuin kun me mikä minä mitä
        mukaan mutta myös ne niiden niin nyt ole olen oli olivat olla ollut on ovat se sekä sen siitä sinä
        sitä tai te tämä tämän vaan vain voi""",
    "hu": """a aki akkor amely ami az azt be csak de egy el ez ezt fel hogy is ki között lehet meg mely
        mert mint már még nagyon nem pedig sem szerint után vagy van vannak volt és így úgy""",
    "ro": """a acest această al ale au ca care ce cu cel că cea dar de despre din după ei el este fi fost
        iar la lor lui mai nu o pe pentru prin sau se sunt să un unei unui în între și şi""",
    "tr": """ama ancak bazı ben bir biz bu bunu da daha de değil diye en gibi göre hem her ile ise için
        kadar ki mi mı ne o olan olarak sen siz sonra tüm ve veya ya çok şu""",
    "id": """ada adalah akan anda atau bahwa dalam dan dapat dari dengan di dia ini itu juga kami karena
        ke kita lebih mereka oleh pada para saya sebagai sudah telah tersebut tidak untuk yang""",
    "vi": "bị cho các cũng có của khi không là một này như những sẽ thì trong từ và với đã được để",
    "ru": """а без более бы был была были было быть в вам вас весь во вот все всего всех вы где да даже
        для до его ее ей ему если есть еще же за здесь и из или им их к как ко когда которая которого
        которое которой которые который которых кто ли либо между меня мне может можно мы на над нам нас
        не него нее нет ни них но о об один однако он она они оно от очень перед по под после при про с
        свои своих свой себя со так также там те тем то того тоже только том тот ты у уже хотя чем через
        что чтобы эта эти этих это этого этой этом этот я""",
    "uk": """або але без був була були було бути в вже ви вона вони воно від він де для до з за й його коли
        ми між на не по при про після та так також те тільки у це цей ці цього чи що щоб як яка яке який
        які є і із їх її""",
    "bg": """ако без беше в във да до е за и или като който която които към ли на не но от по при са се си
        след със също това този тази тези той тя че ще""",
    "ja": """から まで より ます です した して する いる ある ない この その あの これ それ ため
        など こと もの れる られ され には では との への ので てい であ まし""",
}
#: Chinese characters that are grammar when they stand alone, though they also occur inside words.
HAN = frozenset("的了和是在与與及或也就都而这這那有为為之其个個我你他她它们們不一")


@lru_cache(maxsize=64)
def stop_words(language: str) -> frozenset[str]:
    if language in OWN:
        return frozenset(OWN[language].casefold().split())
    import stopwordsiso

    return frozenset(
        word.casefold() for word in stopwordsiso.stopwords(language) if len(word) <= _LONGEST_BORROWED
    )
